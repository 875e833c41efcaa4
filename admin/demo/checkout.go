package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"qdesk/backend"
	"qdesk/nodes/node"
)

const (
	checkoutQueue   = "orders"
	deadLetterQueue = "orders-dlq"
	// soughtOrder is among those of the faulty app.
	soughtOrder = 4711
	faultyApp   = "9.4.1"
)

// purchase is the body of an order.
type purchase struct {
	Order    string  `json:"order"`
	Customer string  `json:"customer"`
	Product  string  `json:"product"`
	Quantity int     `json:"quantity"`
	Total    float64 `json:"total"`
	Currency string  `json:"currency,omitempty"`
	App      string  `json:"app"`
}

// refusal is what the checkout has against an order, or empty.
func (s *shop) refusal(body []byte) string {
	var order purchase
	switch err := json.Unmarshal(body, &order); {
	case err != nil:
		return "cannot read the order: " + err.Error()
	case order.Currency == "":
		return fmt.Sprintf("java.lang.NullPointerException: no currency in order %s\n\tat shop.Pricing.convert(Pricing.java:88)",
			order.Order)
	case !slices.Contains(products, order.Product):
		return fmt.Sprintf("unknown product %q in order %s", order.Product, order.Order)
	case s.paymentsDown:
		return fmt.Sprintf("HTTP 429 from the payment service for order %s", order.Order)
	}
	return ""
}

// checkOut reads the orders that wait, and makes dead letters of those that it refuses. So a redrive works only once
// the cause is gone.
func (s *shop) checkOut(ctx context.Context) error {
	orders, err := s.engine.Receive(ctx, checkoutQueue, backend.ReceiveOptions{Max: 500})
	if len(orders) == 0 {
		return err
	}
	var dead []backend.Message
	for _, order := range orders {
		if why := s.refusal(order.Body); why != "" {
			letter := backend.Message{Body: order.Body}
			letter.Attributes = append(node.Without(order.Attributes, "error"), backend.TextAttribute("error", why))
			letter.Details.Add(backend.DeadLetterSourceDetail, backend.Text(checkoutQueue))
			dead = append(dead, letter)
		}
	}
	if err := s.put(ctx, deadLetterQueue, dead); err != nil {
		return err
	}
	return cmp.Or(s.engine.Confirm(ctx, checkoutQueue, receiptsOf(orders))...)
}

// failOrders leaves dead letters of three causes: one to mend by a rewrite, one that has passed, and one that stays.
func (s *shop) failOrders(ctx context.Context) error {
	s.lastOrder = soughtOrder - 30
	withoutCurrency := func() backend.Message {
		return s.orderOf(func(order *purchase) { order.Currency, order.App = "", faultyApp })
	}
	unknownProduct := func() backend.Message {
		return s.orderOf(func(order *purchase) { order.Product = "hoverboard" })
	}
	s.paymentsDown = true
	defer func() { s.paymentsDown = false }()
	orders := slices.Concat(repeat(14, s.order), repeat(41, withoutCurrency), repeat(5, unknownProduct))
	err := s.put(ctx, checkoutQueue, orders)
	// On a busy machine one receive may not bring them all, and the rest must not wait until payments are back.
	for err == nil {
		var queue backend.Queue
		if queue, err = s.engine.InquireQueue(ctx, checkoutQueue); err != nil || queue.Held().N == 0 {
			break
		}
		err = s.checkOut(ctx)
	}
	return err
}
