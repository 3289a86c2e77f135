package cbredis

import (
	"strings"

	"github.com/redis/go-redis/v9"
)

// A kind is how the hook treats a command. A pipeline has the greatest of its
// commands' kinds.
type kind uint8

const (
	// housekeeping sets up a connection or tidies it for its next user. It is
	// neither refused nor counted. go-redis sends a handshake through the hooks
	// from inside the command that needed the connection, and also from no
	// command at all, as for a subscription or new credentials.
	housekeeping kind = iota
	ordinary
	// blocking waits on purpose, so its duration says nothing of the server.
	blocking
)

func kindOf(cmd redis.Cmder) kind {
	switch cmd.Name() {
	case "hello", "auth", "select", "readonly", "unwatch", "discard":
		return housekeeping
	case "client":
		if argIs(cmd.Args(), 1, "setinfo", "setname", "tracking", "maint_notifications") {
			return housekeeping
		}
	case "blpop", "brpop", "brpoplpush", "blmove", "blmovem", "blmpop",
		"bzpopmin", "bzpopmax", "bzmpop", "wait", "waitaof", "migrate":
		return blocking
	case "xread":
		return kindByOptions(cmd.Args(), 1)
	case "xreadgroup":
		return kindByOptions(cmd.Args(), 4) // after GROUP, its name and the consumer's
	case "ts.read":
		return kindByOptions(cmd.Args(), 3) // after the key and the timestamp
	}
	return ordinary
}

// kindOfPipeline also returns the first command that is the caller's own work.
func kindOfPipeline(cmds []redis.Cmder) (all kind, first redis.Cmder) {
	for _, cmd := range cmds {
		kind := kindOf(cmd)
		all = max(all, kind)
		if first == nil && kind != housekeeping && cmd.Name() != "multi" && cmd.Name() != "asking" {
			first = cmd
		}
	}
	if first == nil && len(cmds) > 0 {
		first = cmds[0]
	}
	return all, first
}

// kindByOptions looks for BLOCK among the options, which start at first. It
// stops at STREAMS, since a key may have any name.
func kindByOptions(args []any, first int) kind {
	for i := first; i < len(args) && !argIs(args, i, "streams"); i++ {
		if argIs(args, i, "block") {
			return blocking
		}
	}
	return ordinary
}

func argIs(args []any, i int, words ...string) bool {
	if i >= len(args) {
		return false
	}
	arg, _ := args[i].(string)
	for _, word := range words {
		if strings.EqualFold(arg, word) {
			return true
		}
	}
	return false
}

// ReadOnly reports whether cmd is one of Redis's own commands that only read
// data. Those are what a stack retries by default; see Retryable.
func ReadOnly(cmd redis.Cmder) bool { return readOnly[cmd.Name()] }

var readOnly = setOf(`
	ping echo time dbsize exists type ttl pttl expiretime pexpiretime dump keys scan randomkey sort_ro
	get mget getrange strlen lcs getbit bitcount bitpos bitfield_ro pfcount
	hget hmget hgetall hkeys hvals hlen hexists hstrlen hrandfield hscan httl hpttl hexpiretime hpexpiretime
	lindex llen lpos lrange
	scard sismember smismember smembers srandmember sscan sdiff sinter sintercard sunion
	zcard zcount zlexcount zscore zmscore zrank zrevrank zrandmember zscan zdiff zinter zintercard zunion
	zrange zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore
	geodist geohash geopos geosearch georadius_ro georadiusbymember_ro
	xlen xrange xrevrange xread xpending xinfo
	eval_ro evalsha_ro fcall_ro`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
