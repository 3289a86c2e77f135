package keyed

// A queue is a ring of members, oldest first. The links are in the members, since
// an element of container/list would take a twentieth of a key's kibibyte.
type queue[K comparable] struct {
	head *member[K]
	len  int
}

func (q *queue[K]) push(m *member[K]) {
	if q.head == nil {
		q.head, m.before, m.after = m, m, m
	} else {
		m.before, m.after = q.head.before, q.head
		m.before.after, m.after.before = m, m
	}
	q.len++
}

func (q *queue[K]) remove(m *member[K]) {
	m.before.after, m.after.before = m.after, m.before
	if q.len--; q.len == 0 {
		q.head = nil
	} else if q.head == m {
		q.head = m.after
	}
	m.before, m.after = nil, nil
}
