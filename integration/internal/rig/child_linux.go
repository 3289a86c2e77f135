package rig

import (
	"os/exec"
	"syscall"
)

// Tie has cmd killed if the test binary dies first, as it does on a timeout.
func Tie(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func runAs(cmd *exec.Cmd, id uint32) {
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: id, Gid: id}
}
