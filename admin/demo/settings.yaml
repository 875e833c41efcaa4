embedded_engine: {fsync: false}
nodes:
  orders-out:
    kind: output
    subject: ORDERS.NEW
    delivery: certified
    cm_name: ORDERS.SENDER
    add_listeners: [BILLING, SHIPPING]
    time_limit: 2h # bounds the backlog of a demo that is left running
    no_response_every: 4s
    advisory: {level: warn}
  billing-in:
    kind: input
    subject: ORDERS.>
    delivery: certified
    cm_name: BILLING
    to: {queue: billing}
  shipping-in:
    kind: input
    subject: ORDERS.>
    delivery: certified
    cm_name: SHIPPING
    to: {queue: shipping}
  prices-out:
    kind: output
    subject: PRICES.EUR
  prices-in:
    kind: input
    subject: PRICES.*
    to: {queue: prices}
