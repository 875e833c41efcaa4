package admin_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

const factoryDocument = `<st:connections xmlns:st="http://www.ibm.com/xmlns/prod/streams/adapters">
<connection_specifications><connection_specification name="c"><XMS initial_context="file:jndi/" connection_factory="F"/></connection_specification></connection_specifications>
<access_specifications><access_specification name="a">
<destination identifier="queue:///ROWS?targetClient=1" message_class="text"/><uses_connection connection="c"/>
<native_schema><attribute name="who" type="String"/></native_schema>
</access_specification></access_specifications></st:connections>`

const factoryBindings = `F/ClassName=com.ibm.mq.jms.MQConnectionFactory
F/RefAddr/0/Type=QMGR
F/RefAddr/0/Content=QM1
F/RefAddr/1/Type=CRSHOSTS
F/RefAddr/1/Content=127.0.0.1(1414)
F/RefAddr/2/Type=CHAN
F/RefAddr/2/Content=OPS
F/RefAddr/3/Type=TRAN
F/RefAddr/3/Content=1
`

func TestASinkNodeConnectsByItsFactoryUnlessAContextGuardsTheQueueManager(t *testing.T) {
	for name, contexts := range map[string]string{
		"open":    "",
		"guarded": `contexts: {prod: {type: ibmmq, queue_manager: QM1, read_only: true, channel: OPS, connection: "127.0.0.1(1414)"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			home, manager := natstest.Dir(t), mqtest.New(t)
			manager.Must(t, "DEFINE QLOCAL(ROWS)")
			for file, text := range map[string]string{"etc/connections.xml": factoryDocument, "jndi/.bindings": factoryBindings} {
				file = filepath.Join(home, file)
				must(errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)))
			}
			text := "nodes: {rows: {kind: sink, connection: c, access: a, header: no, from: {queue: rows}}}\n" + contexts
			settings, err := config.Parse(strings.NewReader(text), config.InHome(home), []backend.Driver{ibmmq.DriverWith(manager.Connect)})
			must(err)
			server, err := engine.Start(settings.EngineConfig())
			must(err)
			core := admin.New(admin.Options{Settings: settings})
			defer func() { must(errors.Join(core.Close(), server.Close())) }()

			_, err = core.HostNode(t.Context(), admin.LocalCaller(), "rows")
			if contexts != "" {
				if backend.KindOf(err) != backend.Denied || manager.Calls(mqtest.VerbConnect) > 0 {
					t.Fatalf("the guard let it by: %v", err)
				}
				return
			}
			must(err)
			sender, err := admin.EngineAs[backend.Sender](t.Context(), core)
			must(err)
			_, err = sender.Send(t.Context(), "rows", []backend.Message{{Body: []byte("ann\nbob")}})
			must(err)
			backendtest.Eventually(t, "both rows", func() bool { return strings.Join(manager.Bodies(t, "ROWS"), " ") == "ann bob" })
		})
	}
}
