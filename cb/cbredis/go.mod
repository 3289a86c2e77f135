module github.com/quickbreak-go/quickbreak/cb/cbredis

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/quickbreak-go/quickbreak v0.1.0
	github.com/redis/go-redis/v9 v9.24.0
	github.com/stretchr/testify v1.12.1
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/puzpuzpuz/xsync/v4 v4.5.0 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/time v0.16.0 // indirect
)

replace github.com/quickbreak-go/quickbreak => ../../
