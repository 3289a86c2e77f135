package main

type ctlCmd struct{}
