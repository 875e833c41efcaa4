formats:
  stock: {type: csv, columns: [part, name, quantity, price]}
  part: {type: copybook, schema: part.cpy, ccsid: 37}

nodes:
  # produce.sh overrides this one's subject and exchange to send RvXML.
  producer: {kind: output, subject: SAMPLE.XML, exchange: BLOBToRVXML, field: DATA}
  pub-csv: {kind: output, subject: SAMPLE.CSV, validate: stock, exchange: BLOBToRVString, field: DATA}
  pub-cobol: {kind: output, subject: SAMPLE.COBOL, encode: part, exchange: BLOBToRVBinary, field: DATA}

  # A subscriber for each kind of message, on a subject of its own.
  sub-xml:
    kind: input
    subject: SAMPLE.XML
    exchange: RVXMLToBLOB
    field: DATA
    parse: xml
    deliver: json
    to: {queue: sample-xml}
    failure: {queue: sample-failed}
  sub-csv:
    kind: input
    subject: SAMPLE.CSV
    exchange: RVStringToBLOB
    field: DATA
    parse: stock
    deliver: json
    to: {queue: sample-csv}
    failure: {queue: sample-failed}
  sub-cobol:
    kind: input
    subject: SAMPLE.COBOL
    exchange: RVBinaryToBLOB
    field: DATA
    parse: part
    deliver: json
    to: {queue: sample-cobol}
    failure: {queue: sample-failed}
  sub-rvxml:
    kind: input
    subject: SAMPLE.RVXML.*
    exchange: RVMessageToXML
    to: {queue: sample-rvxml}
    failure: {queue: sample-failed}
