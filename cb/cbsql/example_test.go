package cbsql_test

import (
	"database/sql"
	"fmt"
	"io"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbsql"
)

func ExampleConnector() {
	// A real one comes from the driver, such as pgx's stdlib.GetConnector.
	connector := &shape{connectErr: io.ErrUnexpectedEOF}

	b := cb.Must(cb.New("orders-db", cb.Consecutive(2)))
	db := sql.OpenDB(cbsql.Connector(connector, b))
	defer db.Close()
	for range 3 {
		fmt.Println(db.Ping())
	}
	// Output:
	// unexpected EOF
	// unexpected EOF
	// cb: breaker "orders-db" is open (streak)
}
