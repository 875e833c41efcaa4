package awstest

import "container/heap"

// ordered is a heap from which any member can be removed in O(log n).
type ordered[T any] struct {
	items []T
	less  func(a, b T) bool
	// place is where an item keeps its index plus one, so that zero means absent.
	place func(T) *int
}

func (o *ordered[T]) add(item T) { heap.Push(o, item) }

func (o *ordered[T]) first() T { return o.items[0] }

// remove reports whether the item was a member.
func (o *ordered[T]) remove(item T) bool {
	place := *o.place(item)
	if place > 0 {
		heap.Remove(o, place-1)
	}
	return place > 0
}

func (o *ordered[T]) Len() int { return len(o.items) }

func (o *ordered[T]) Less(i, j int) bool { return o.less(o.items[i], o.items[j]) }

func (o *ordered[T]) Swap(i, j int) {
	o.items[i], o.items[j] = o.items[j], o.items[i]
	*o.place(o.items[i]), *o.place(o.items[j]) = i+1, j+1
}

func (o *ordered[T]) Push(item any) {
	o.items = append(o.items, item.(T))
	*o.place(item.(T)) = len(o.items)
}

func (o *ordered[T]) Pop() any {
	last := len(o.items) - 1
	item := o.items[last]
	clear(o.items[last:])
	o.items, *o.place(item) = o.items[:last], 0
	return item
}
