<?xml version="1.0" encoding="UTF-8"?>
<st:connections xmlns:st="http://www.ibm.com/xmlns/prod/streams/adapters">
  <connection_specifications>
    <connection_specification name="plant">
      <XMS initial_context="file:etc/jndi/" connection_factory="PlantFactory"/>
    </connection_specification>
  </connection_specifications>
  <access_specifications>
    <access_specification name="readings">
      <destination identifier="Readings" message_class="bytes" delivery_mode="persistent"/>
      <uses_connection connection="plant"/>
      <native_schema>
        <attribute name="id" type="Int"/>
        <attribute name="site" type="String" length="6"/>
        <attribute name="celsius" type="Float"/>
      </native_schema>
    </access_specification>
  </access_specifications>
</st:connections>
