contexts:
  # A local emulator. For AWS itself, put a profile in place of the endpoint and the keys.
  sample: {type: aws, region: eu-west-1, endpoint: "http://127.0.0.1:5000", key_id: test, secret: test}
nodes:
  responder:
    kind: receive
    from: {context: sample, queue: qdesk-sample-requests}
    create: true
    to: {reply: true}
    job_id: $attributes.correlation_id
