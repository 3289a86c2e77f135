package main

import (
	"fmt"
	"io"

	"github.com/quickbreak-go/quickbreak/cb/config"
)

type checkCmd struct {
	File string `arg:"" help:"A settings file or a Spring application.yml, or - for standard input."`

	Profile []string `placeholder:"NAME" help:"The active profiles of a Spring file."`
	Quiet   bool     `short:"q" help:"Print only mistakes and notices."`
	Strict  bool     `help:"Fail if there is any notice."`
}

func (cmd *checkCmd) Run(c *console) error {
	file, err := cmd.read(c.in)
	if err != nil {
		return err
	}
	printNotices(c.err, file)
	if cmd.Strict && len(file.Notices) > 0 {
		return fmt.Errorf("%s has notices, and --strict allows none", file.Name)
	}
	if !cmd.Quiet {
		_, err = file.WriteTo(c.out)
	}
	return err
}

func (cmd *checkCmd) read(stdin io.Reader) (*config.File, error) {
	if cmd.File != "-" {
		return config.Read(cmd.File, cmd.Profile...)
	}
	data, err := io.ReadAll(io.LimitReader(stdin, config.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return config.Parse("standard input", data, cmd.Profile...)
}

func printNotices(w io.Writer, file *config.File) {
	for _, notice := range file.Notices {
		fmt.Fprintln(w, "notice:", notice)
	}
}
