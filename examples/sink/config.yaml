nodes:
  readings:
    kind: sink
    connection: plant
    access: readings
    from: {queue: sample-rows}
    to: {queue: sample-readings}
    failure: {queue: sample-bad-rows}
