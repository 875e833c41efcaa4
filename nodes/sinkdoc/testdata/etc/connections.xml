<?xml version="1.0" encoding="UTF-8"?>
<st:connections xmlns:st="http://www.ibm.com/xmlns/prod/streams/adapters">
  <connection_specifications>
    <connection_specification name="mq">
      <XMS initial_context="file:etc/jndi/" connection_factory="jms/cf" user="app" password="hunter2"/>
    </connection_specification>
  </connection_specifications>
  <access_specifications>
    <access_specification name="orders">
      <destination identifier="café" message_class="bytes" delivery_mode="persistent"/>
      <uses_connection connection="mq"/>
      <native_schema>
        <attribute name="id" type="Int"/>
        <attribute name="who" type="String" length="-2"/>
      </native_schema>
    </access_specification>
  </access_specifications>
</st:connections>
