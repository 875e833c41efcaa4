package ui

// window keeps the newest items, up to a limit, as one slice. It slides along
// its array and moves to a new one at the end, so memory stays flat.
type window[T any] struct {
	items []T
	limit int
	// spare, if set, picks items that stay at the front when they would fall
	// out: the newest of them, up to a quarter of limit more.
	spare func(T) bool
}

// add appends items and returns how many old ones fell out.
func (w *window[T]) add(items ...T) int {
	w.items = append(w.items, items...)
	excess := max(len(w.items)-w.limit, 0)
	if w.spare != nil {
		front := excess
		for i := front - 1; i >= 0 && front-excess < w.limit/4; i-- {
			if w.spare(w.items[i]) {
				excess--
				w.items[excess] = w.items[i]
			}
		}
	}
	clear(w.items[:excess])
	w.items = w.items[excess:]
	return excess
}

// take empties the window and returns what it held.
func (w *window[T]) take() []T {
	items := w.items
	w.items = nil
	return items
}
