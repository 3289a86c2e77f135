package sql_test

import (
	"fmt"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbsql"
)

// Outcome knows this driver's errors by their text, so this holds it to the driver's own.
func TestOutcomeOfMySQLErrors(t *testing.T) {
	answer := func(number uint16, state string) error {
		err := &mysql.MySQLError{Number: number, Message: "text: (08) more"}
		copy(err.SQLState[:], state)
		return err
	}
	for err, want := range map[error]cb.Outcome{
		answer(1062, "23000"): cb.Success,
		answer(1064, "42000"): cb.Success,
		answer(1213, "40001"): cb.Success,
		answer(1153, "08S01"): cb.Success,
		answer(1317, "70100"): cb.Ignored,
		answer(1040, ""):      cb.Failure,
		answer(1053, "08S01"): cb.Failure,
		answer(1203, "42000"): cb.Failure,
		answer(3024, "HY000"): cb.Failure,
		answer(2013, "HY000"): cb.Failure,
		answer(9001, "HY000"): cb.Failure,
		mysql.ErrInvalidConn:  cb.Failure,
		mysql.ErrPktTooLarge:  cb.Ignored,
	} {
		assert.Equal(t, want, cbsql.Outcome(err), err)
		assert.Equal(t, want, cbsql.Outcome(fmt.Errorf("wrapped: %w", err)), err)
	}
}
