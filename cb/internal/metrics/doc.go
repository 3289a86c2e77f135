// Package metrics is what the exporters share: the list of metrics, and a Reader
// that turns a registry into samples of them. An exporter only puts those into
// its own library's terms.
package metrics
