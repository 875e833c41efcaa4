package main

import (
	"errors"

	"github.com/ibm-messaging/mq-golang/v5/ibmmq"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

// connect is a verbs.Connect. This file only passes calls on, since no test can run it without a queue manager.
func connect(target verbs.Target) (verbs.Conn, error) {
	options := ibmmq.NewMQCNO()
	// A goroutine may change threads between calls, so the handle must be shared.
	options.Options = ibmmq.MQCNO_CLIENT_BINDING | ibmmq.MQCNO_HANDLE_SHARE_BLOCK
	options.ApplName, options.CCDTUrl = "qdesk", target.CCDT
	if target.CCDT == "" {
		channel := ibmmq.NewMQCD()
		channel.ChannelName, channel.ConnectionName = target.Channel, target.Connection
		channel.SSLCipherSpec = target.Cipher
		channel.SSLPeerName = target.PeerName
		channel.CertificateLabel = target.CertificateLabel
		if target.MaxMessageLength > 0 {
			channel.MaxMsgLength = target.MaxMessageLength
		}
		options.ClientConn = channel
	}
	if target.KeyRepository != "" {
		tls := ibmmq.NewMQSCO()
		tls.KeyRepository = target.KeyRepository
		tls.KeyRepoPassword = target.KeyRepositoryPassword
		tls.CertificateLabel = target.CertificateLabel
		options.SSLConfig = tls
	}
	if target.User != "" {
		login := ibmmq.NewMQCSP()
		login.AuthenticationType = ibmmq.MQCSP_AUTH_USER_ID_AND_PWD
		login.UserId = target.User
		login.Password = target.Password
		options.SecurityParms = login
	}
	manager, err := ibmmq.Connx(target.QueueManager, options)
	// After a warning the connection is there.
	if failure, ok := errors.AsType[*ibmmq.MQReturn](err); err != nil && (!ok || failure.MQCC != ibmmq.MQCC_WARNING) {
		return nil, result("MQCONNX", err)
	}
	return &conn{manager}, nil
}

func result(verb string, err error) error {
	if failure, ok := errors.AsType[*ibmmq.MQReturn](err); ok {
		return &verbs.Error{Verb: verb, Warning: failure.MQCC == ibmmq.MQCC_WARNING, Reason: mq.Reason(failure.MQRC)}
	}
	return err
}

type conn struct{ manager ibmmq.MQQueueManager }

func (c *conn) Open(descriptor verbs.ObjectDescriptor, options verbs.OpenOptions) (verbs.Object, error) {
	od := ibmmq.NewMQOD()
	od.ObjectType, od.ObjectName, od.ObjectQMgrName = ibmmq.MQOT_Q, descriptor.Queue, descriptor.QueueManager
	od.Version = ibmmq.MQOD_VERSION_3 // the first to give the resolved names
	od.SelectionString = descriptor.Selector
	if descriptor.DynamicName != "" {
		od.DynamicQName = descriptor.DynamicName
	}
	if descriptor.TopicString != "" {
		od.ObjectType, od.ObjectString = ibmmq.MQOT_TOPIC, descriptor.TopicString
	}
	opened, err := c.manager.Open(od, int32(options))
	if err != nil {
		return nil, result("MQOPEN", err)
	}
	return &object{opened, od.ResolvedQName, od.ResolvedQMgrName}, nil
}

func (c *conn) Subscribe(topicString string) (subscription, queue verbs.Object, err error) {
	sd := ibmmq.NewMQSD()
	sd.Options = ibmmq.MQSO_CREATE | ibmmq.MQSO_NON_DURABLE | ibmmq.MQSO_MANAGED | ibmmq.MQSO_NEW_PUBLICATIONS_ONLY | ibmmq.MQSO_FAIL_IF_QUIESCING
	sd.ObjectString = topicString
	managed := &object{}
	subscribed, err := c.manager.Sub(sd, &managed.handle)
	if err != nil {
		return nil, nil, result("MQSUB", err)
	}
	return &object{handle: subscribed}, managed, nil
}

func (c *conn) Commit() error { return result("MQCMIT", c.manager.Cmit()) }

func (c *conn) Back() error { return result("MQBACK", c.manager.Back()) }

func (c *conn) Disconnect() error { return result("MQDISC", c.manager.Disc()) }

type object struct {
	handle                         ibmmq.MQObject
	resolvedQueue, resolvedManager string
}

func (o *object) Name() string { return o.handle.Name }

func (o *object) Resolved() (queue, manager string) { return o.resolvedQueue, o.resolvedManager }

func (o *object) Inquire(selectors []verbs.Selector) (map[verbs.Selector]verbs.Value, error) {
	numbers := make([]int32, len(selectors))
	for i, selector := range selectors {
		numbers[i] = int32(selector)
	}
	answers, err := o.handle.Inq(numbers)
	values := map[verbs.Selector]verbs.Value{}
	for selector, answer := range answers {
		number, _ := answer.(int32)
		text, _ := answer.(string)
		values[verbs.Selector(selector)] = verbs.Value{Number: number, Text: text}
	}
	return values, result("MQINQ", err)
}

func (o *object) Get(descriptor *mq.Descriptor, options verbs.GetOptions, buffer []byte) (int, error) {
	md, gmo := toMQMD(descriptor), ibmmq.NewMQGMO()
	gmo.Version = ibmmq.MQGMO_VERSION_2
	gmo.Options = int32(options.Flags)
	gmo.MatchOptions = int32(options.Match)
	gmo.WaitInterval = int32(options.Wait.Milliseconds())
	length, err := o.handle.Get(md, gmo, buffer)
	*descriptor = fromMQMD(md)
	return length, result("MQGET", err)
}

func (o *object) Put(descriptor *mq.Descriptor, options verbs.PutOptions, data []byte) error {
	md, pmo := toMQMD(descriptor), ibmmq.NewMQPMO()
	pmo.Options = int32(options.Flags)
	if source, ok := options.Context.(*object); ok {
		pmo.Context = &source.handle
	}
	err := o.handle.Put(md, pmo, data)
	*descriptor = fromMQMD(md)
	return result("MQPUT", err)
}

func (o *object) Close() error { return result("MQCLOSE", o.handle.Close(ibmmq.MQCO_NONE)) }
