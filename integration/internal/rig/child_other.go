//go:build !linux

package rig

import "os/exec"

// Tie returns cmd. Only Linux can have it killed if the test binary dies first.
func Tie(cmd *exec.Cmd) *exec.Cmd { return cmd }

func runAs(*exec.Cmd, uint32) {}
