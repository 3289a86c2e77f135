// Package rig gives a test real things to talk to: a redis-server, a PostgreSQL
// server, and a proxy that breaks the network in between. Each listens on a free
// loopback port, keeps its files in a temporary directory, and ends with the test.
//
// A test that needs a program which is not installed is skipped, unless the
// environment variable CI is set, in which case it fails.
package rig
