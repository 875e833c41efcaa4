package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

const (
	orderSender  = "orders-out"
	priceSender  = "prices-out"
	downListener = "billing-in"

	newOrders       = "ORDERS.NEW"
	cancelledOrders = "ORDERS.CANCELLED"

	tick = 500 * time.Millisecond
	// workedDepth is where the shop's workers start on a queue that nodes fill, which bounds it.
	workedDepth = 40
)

var (
	priceSubjects = []string{"PRICES.EUR", "PRICES.USD"}
	workedQueues  = []string{"billing", "shipping", "prices"}
	regions       = []string{"eu", "us", "apac"}
	products      = []string{"kettle", "desk-lamp", "notebook", "headphones", "umbrella"}
	apps          = []string{"9.2.7", "9.3.0", "9.3.4"}
)

// shopEngine is what the shop needs of the engine.
type shopEngine interface {
	backend.QueueAdmin
	backend.QueueInquirer
	backend.Sender
	backend.Receiver
	backend.TopicAdmin
}

// shop stands for the applications around the nodes: it makes orders and prices, and works the queues.
type shop struct {
	engine       shopEngine
	nodes        *node.Client
	random       *rand.Rand
	lastOrder    int
	paymentsDown bool
}

func openShop(ctx context.Context, core *admin.Core) (*shop, error) {
	engine, err := admin.EngineAs[shopEngine](ctx, core)
	if err != nil {
		return nil, err
	}
	nodes, err := core.Nodes(ctx, admin.LocalCaller())
	return &shop{engine: engine, nodes: nodes, random: rand.New(rand.NewPCG(1, 2))}, err
}

// setScene fills the queues, lets both listeners work for a while, and then takes one down.
func (s *shop) setScene(ctx context.Context) error {
	for _, topic := range slices.Concat([]string{newOrders, cancelledOrders}, priceSubjects) {
		if _, err := s.engine.CreateTopic(ctx, topic, nil); err != nil {
			return err
		}
	}
	for _, listener := range []string{"BILLING", "SHIPPING"} {
		if _, err := s.nodes.Apply(ctx, orderSender, certified.AddListener(listener, cancelledOrders)); err != nil {
			return err
		}
	}
	for _, queue := range []string{checkoutQueue, deadLetterQueue} {
		if _, err := s.engine.CreateQueue(ctx, queue, nil); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.failOrders(ctx), s.send(ctx, orderSender, newOrders, repeat(32, s.order)...)); err != nil {
		return err
	}
	return cmp.Or(
		s.awaitConfirmations(ctx),
		s.nodes.Stop(ctx, downListener, "the demo"),
		s.send(ctx, orderSender, newOrders, repeat(88, s.order)...),
		s.send(ctx, orderSender, cancelledOrders, repeat(7, s.cancellation)...),
	)
}

func (s *shop) awaitConfirmations(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, admin.DefaultTimeout)
	defer cancel()
	for ; ; time.Sleep(10 * time.Millisecond) {
		ledger, err := s.nodes.Review(ctx, orderSender, "")
		if err != nil || !slices.ContainsFunc(ledger.Rows, func(row certified.LedgerRow) bool { return row.TotalMsgs > 0 }) {
			return err
		}
	}
}

// trade keeps the traffic going. It ignores failures, since the operator is free to stop any node or delete any queue.
func (s *shop) trade(ctx context.Context) {
	for beat := 0; backend.Pause(ctx, tick) == nil; beat++ {
		_ = s.send(ctx, priceSender, priceSubjects[beat%len(priceSubjects)], s.price())
		if beat%2 == 0 {
			_ = s.send(ctx, orderSender, newOrders, s.order())
		}
		if beat%10 == 5 {
			_ = s.send(ctx, orderSender, cancelledOrders, s.cancellation())
		}
		_ = s.checkOut(ctx)
		s.work(ctx, workedQueues[beat%len(workedQueues)])
	}
}

// work takes a good part of a queue that has grown deep, so that depths rise and fall.
func (s *shop) work(ctx context.Context, name string) {
	queue, err := s.engine.InquireQueue(ctx, name)
	if err != nil || queue.Depth.N <= workedDepth {
		return
	}
	messages, _ := s.engine.Receive(ctx, name, backend.ReceiveOptions{Max: int(queue.Depth.N) / 2, Wait: tick})
	s.engine.Confirm(ctx, name, receiptsOf(messages))
}

func receiptsOf(messages []backend.Message) []string {
	receipts := make([]string, len(messages))
	for i, message := range messages {
		receipts[i] = message.Receipt
	}
	return receipts
}

func (s *shop) send(ctx context.Context, sender, subject string, messages ...backend.Message) error {
	return failures(s.nodes.Send(ctx, sender, subject, messages))
}

func (s *shop) put(ctx context.Context, name string, messages []backend.Message) error {
	outcomes, err := s.engine.Send(ctx, name, messages)
	return cmp.Or(err, failures(outcomes))
}

func failures(outcomes []backend.Sent) (err error) {
	for _, outcome := range outcomes {
		err = errors.Join(err, outcome.Err)
	}
	return err
}

func repeat(n int, next func() backend.Message) []backend.Message {
	messages := make([]backend.Message, n)
	for i := range messages {
		messages[i] = next()
	}
	return messages
}

func (s *shop) pick(choices []string) string { return choices[s.random.IntN(len(choices))] }

func (s *shop) order() backend.Message { return s.orderOf(func(*purchase) {}) }

func (s *shop) orderOf(change func(*purchase)) backend.Message {
	s.lastOrder++
	order := purchase{
		Order: fmt.Sprint("ORD-", s.lastOrder), Customer: fmt.Sprintf("C-%03d", s.random.IntN(1000)),
		Product:  s.pick(products),
		Quantity: 1 + s.random.IntN(4), Total: float64(500+s.random.IntN(20_000)) / 100, Currency: "EUR", App: s.pick(apps),
	}
	change(&order)
	body, _ := backend.MarshalJSON(order) // plain fields always encode
	return backend.Message{Body: body, Attributes: []backend.Attribute{backend.TextAttribute("region", s.pick(regions))}}
}

func (s *shop) cancellation() backend.Message {
	return backend.Message{
		Body: fmt.Appendf(nil, `{"order":"ORD-%d","cancelled_by":"customer"}`, s.lastOrder-s.random.IntN(20)),
	}
}

func (s *shop) price() backend.Message {
	return backend.Message{
		Body: fmt.Appendf(nil, `{"product":%q,"price":%.2f}`, s.pick(products), 5+50*s.random.Float64()),
	}
}
