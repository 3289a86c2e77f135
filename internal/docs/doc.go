// Package docs has only tests, which keep the README and the manual in step with
// the code.
package docs
