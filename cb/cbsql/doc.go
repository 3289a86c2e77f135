// Package cbsql protects a database/sql pool with a circuit breaker.
//
//	db := sql.OpenDB(cbsql.Connector(connector, b))
//
// Each statement is one call. Trouble with the connection or the server is a
// failure; no rows, a constraint violation and a syntax error are not. See
// [Outcome]. Results and errors reach the caller unchanged, and a rejection
// matches cb.ErrOpen. Commit and Rollback are never refused.
//
// The driver's optional interfaces keep working. Inside sql.Conn.Raw, [Unwrap]
// returns the driver's own connection.
//
// [KeyedConnector] chooses a breaker for each statement, and [GuardedConnector]
// sends statements through a guard stack.
package cbsql
