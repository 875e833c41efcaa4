package formats

const everyAvroType = `{"type": "record", "name": "Every", "namespace": "shop", "fields": [
  {"name": "id", "type": "long"},
  {"name": "count", "type": "int"},
  {"name": "ok", "type": "boolean"},
  {"name": "nothing", "type": "null"},
  {"name": "ratio", "type": "float"},
  {"name": "mass", "type": "double"},
  {"name": "who", "type": "string"},
  {"name": "blob", "type": "bytes"},
  {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}},
  {"name": "hash", "type": {"type": "fixed", "name": "Hash", "namespace": "other", "size": 2}},
  {"name": "tags", "type": {"type": "array", "items": "string"}},
  {"name": "stock", "type": {"type": "map", "values": ["int", "long", "string"]}},
  {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 25, "scale": 2}},
  {"name": "fee", "type": {"type": "fixed", "name": "Fee", "size": 4, "logicalType": "decimal", "precision": 8, "scale": 3}},
  {"name": "day", "type": {"type": "int", "logicalType": "date"}},
  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
  {"name": "local", "type": {"type": "long", "logicalType": "local-timestamp-micros"}},
  {"name": "opens", "type": {"type": "int", "logicalType": "time-millis"}},
  {"name": "key", "type": {"type": "string", "logicalType": "uuid"}},
  {"name": "was", "type": "State", "default": "PAID"},
  {"name": "sum", "type": ["other.Hash", "null"], "default": "\u00ff\u0001"},
  {"name": "next", "default": null, "type": ["null", {"type": "record", "name": "Link", "fields": [
    {"name": "n", "type": "int"}, {"name": "next", "type": ["null", "Link"], "default": null}]}]}
]}`

// These were written by fastavro 1.12.1.
const (
	everyAvroHex = "82808080808080200d01cdcccc3d95d626e80b2e113e0e4dc3bc6c6c65720400ff02616204027802790006027a0002026102" +
		"808080808040026d04086e6f6e65001601056e0f36a6443de2df56ffffff8001d0c9e9f39667f3b281a2e4bd8f0180ad971d" +
		"4830303030303030302d303030302d303030302d303030302d30303030303030303030303100020202020400"
	changedAvroHex = "ffffffffffffffffff01feffffff0f00000080ff000000000000044004c3a90000fffe060279027a02770006027a04066f6e" +
		"65026d000602620280808080400004ff7f05f5e0ffc0c00201808082e288d2a306feefb2524830303030303030302d303030" +
		"302d303030302d303030302d30303030303030303030303202006162020200"
	everyAvroFingerprint = "db82973e8b4a54e2"
)

const (
	everyAvroJSON = `{"id":9007199254740993,"count":-7,"ok":true,"nothing":null,"ratio":0.1,"mass":1e-09,"who":"Müller",` +
		`"blob":"AP8=","state":"PAID","hash":"YWI=","tags":["x","y"],"stock":{"z":1,"a":1099511627776,"m":"none"},` +
		`"price":12345678901234567890123.10,"fee":-0.128,"day":"1969-12-31","at":"2026-03-04T05:06:07.080Z",` +
		`"local":"1960-01-02T03:04:05.000006","opens":"08:30:00.000","key":"00000000-0000-0000-0000-000000000001",` +
		`"was":"NEW","sum":null,"next":{"n":1,"next":{"n":2,"next":null}}}`
	changedAvroJSON = `{"id":-9223372036854775808,"count":2147483647,"ok":false,"nothing":null,"ratio":"-Infinity",` +
		`"mass":2.5,"who":"é","blob":"","state":"NEW","hash":"//4=","tags":["y","z","w"],` +
		`"stock":{"z":"one","m":3,"b":8589934592},"price":-1.29,"fee":99999.999,"day":"2026-02-28",` +
		`"at":"1969-12-31T23:59:59.999Z","local":"2026-01-01T00:00:00.000000","opens":"23:59:59.999",` +
		`"key":"00000000-0000-0000-0000-000000000002","was":"PAID","sum":"YWI=","next":{"n":1,"next":null}}`
)

const smallAvroType = `{"type":"record","name":"P","fields":[{"name":"n","type":"int"}]}`

// avroContainers, by fastavro too, have n = 1 and 2 in one block and 3 in another.
var avroContainers = map[string]string{
	"null": "4f626a0104146176726f2e636f646563086e756c6c166176726f2e736368656d6192017b2274797065223a20227265636f72" +
		"64222c20226e616d65223a202250222c20226669656c6473223a205b7b226e616d65223a20226e222c202274797065223a20" +
		"22696e74227d5d7d003031323334353637383961626364656604040204303132333435363738396162636465660202063031" +
		"3233343536373839616263646566",
	"deflate": "4f626a0104146176726f2e636f6465630e6465666c617465166176726f2e736368656d6192017b2274797065223a20227265" +
		"636f7264222c20226e616d65223a202250222c20226669656c6473223a205b7b226e616d65223a20226e222c202274797065" +
		"223a2022696e74227d5d7d0030313233343536373839616263646566040e63620100000a0030313233343536373839616263" +
		"646566020c63030000070030313233343536373839616263646566",
	"snappy": "4f626a0104146176726f2e636f6465630c736e61707079166176726f2e736368656d6192017b2274797065223a2022726563" +
		"6f7264222c20226e616d65223a202250222c20226669656c6473223a205b7b226e616d65223a20226e222c20227479706522" +
		"3a2022696e74227d5d7d00303132333435363738396162636465660410020402047482b46430313233343536373839616263" +
		"646566020e0100063b614ab830313233343536373839616263646566",
	"zstandard": "4f626a0104146176726f2e636f646563127a7374616e64617264166176726f2e736368656d6192017b2274797065223a2022" +
		"7265636f7264222c20226e616d65223a202250222c20226669656c6473223a205b7b226e616d65223a20226e222c20227479" +
		"7065223a2022696e74227d5d7d0030313233343536373839616263646566041628b52ffd2002110000020430313233343536" +
		"373839616263646566021428b52ffd20010900000630313233343536373839616263646566",
}
