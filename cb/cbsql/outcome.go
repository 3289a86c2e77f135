package cbsql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Outcome is the default classifier.
//
//   - A timeout, a network error and a broken connection are failures.
//   - So is an answer that the server is in trouble: SQLSTATE class 08, 53, 57,
//     58 or XX, a write to a server that is read-only, or what MySQL, SQL Server
//     and SQLite say for the same.
//   - Any other answer is a success, a constraint or syntax error included. A
//     query that somebody cancelled is ignored.
//   - What is left is the driver's own complaint, such as a wrong number of
//     arguments, and is ignored, unless it came from connecting.
func Outcome(err error) cb.Outcome {
	_, connecting := errors.AsType[*connectError](err)
	switch {
	case err == nil || errors.Is(err, sql.ErrNoRows):
		return cb.Success
	case errors.Is(err, context.DeadlineExceeded):
		return cb.Failure
	}
	if answer, ok := errors.AsType[stateError](err); ok {
		return outcomeOfState(answer.SQLState(), answer.Error())
	}
	if answer, ok := errors.AsType[severityError](err); ok {
		// A database that is offline refuses a login with no more severity than a wrong password has.
		if connecting || answer.SQLErrorClass() > gravestUserError {
			return cb.Failure
		}
		return cb.Success
	}
	if _, ok := errors.AsType[net.Error](err); ok ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return cb.Failure
	}
	for ; err != nil; err = errors.Unwrap(err) {
		// pgx and go-sql-driver/mysql give a lost connection no type of its own.
		text := err.Error()
		if text == "conn closed" || text == "invalid connection" ||
			slices.ContainsFunc(troubles, func(prefix string) bool { return strings.HasPrefix(text, prefix) }) {
			return cb.Failure
		}
		if outcome, ok := outcomeOfMySQL(text); ok {
			return outcome
		}
	}
	if connecting {
		return cb.Failure
	}
	return cb.Ignored
}

// A connectError tells Outcome, even through a user's classifier, that the caller
// has supplied nothing that a driver could complain of.
type connectError struct{ error }

func (e *connectError) Unwrap() error { return e.error }

// troubles begin the texts of errors that have no method to tell them by:
// go-mssqldb's for a broken reply, and SQLite's for its file.
var troubles = []string{
	"Invalid TDS stream",
	"disk I/O error", "database or disk is full", "database disk image is malformed",
	"file is not a database", "unable to open database file",
}

// severityError is how go-mssqldb gives a server's answer.
type severityError interface {
	error
	SQLErrorClass() uint8
}

// gravestUserError is the highest severity that SQL Server leaves the user to correct.
const gravestUserError = 16

// stateError is how pgx and lib/pq give a server's answer.
type stateError interface {
	error
	SQLState() string
}

func outcomeOfState(state, text string) cb.Outcome {
	switch {
	case state == "57014" && !strings.Contains(text, "statement timeout"):
		return cb.Ignored
	case state == "08P01" && strings.Contains(text, "bind message"):
		// PostgreSQL calls a wrong number of arguments a protocol violation. So
		// does PgBouncer every trouble of its own, which is a failure.
		return cb.Success
	case state == "25006": // read-only, as after a failover
		return cb.Failure
	}
	switch state[:min(2, len(state))] {
	case "08", "53", "57", "58", "XX":
		return cb.Failure
	}
	return cb.Success
}

// outcomeOfMySQL reads go-sql-driver/mysql's answers, which have no method that
// tells them apart. One prints as "Error 1040 (08004): Too many connections".
func outcomeOfMySQL(text string) (outcome cb.Outcome, ok bool) {
	head, _, _ := strings.Cut(text, ":")
	head, ok = strings.CutPrefix(head, "Error ")
	digits, state, _ := strings.Cut(head, " (")
	number, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return 0, false
	}
	switch number {
	case 1021, 1030, 1114, // the disk or the storage engine
		1037, 1038, 1041, 1135, // memory or threads
		1040, 1203, // too many connections
		1290, 1836, // read-only, as after a failover
		2002, 2003, 2006, 2013, 9001, 9002, 9004, // a proxy cannot reach the server
		1969, 3024: // the statement's time limit
		return cb.Failure, true
	case 1153: // the caller's packet is too large
		return cb.Success, true
	case 1317: // somebody cancelled the query
		return cb.Ignored, true
	}
	return outcomeOfState(strings.TrimSuffix(state, ")"), text), true
}
