package feed

// Peek returns what a query's poller has, if one runs already. It starts none.
func Peek[T any](pool *Pool, query Query[T]) Snapshot[T] {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	f, runs := pool.byKey[query.Key].(*feed[T])
	if !runs {
		return Snapshot[T]{Context: query.Context}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest
}
