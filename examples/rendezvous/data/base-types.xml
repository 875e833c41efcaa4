<Message>
  <Field name="bool" type="TIBRVMSG_BOOL">true</Field>
  <Field name="i8" type="TIBRVMSG_I8">-128</Field>
  <Field name="u8" type="TIBRVMSG_U8">255</Field>
  <Field name="i16" type="TIBRVMSG_I16">-32768</Field>
  <Field name="u16" type="TIBRVMSG_U16">65535</Field>
  <Field name="i32" type="TIBRVMSG_I32">-2147483648</Field>
  <Field name="u32" type="TIBRVMSG_U32">4294967295</Field>
  <Field name="i64" type="TIBRVMSG_I64">-9223372036854775808</Field>
  <Field name="u64" type="TIBRVMSG_U64">18446744073709551615</Field>
  <Field name="f32" type="TIBRVMSG_F32">0.25</Field>
  <Field name="f64" type="TIBRVMSG_F64">1234.5678</Field>
  <Field name="string" type="TIBRVMSG_STRING">Müller &amp; Söhne</Field>
  <Field name="datetime" type="TIBRVMSG_DATETIME">2024-02-29T13:45:10</Field>
  <Field name="opaque" type="TIBRVMSG_OPAQUE">00FA7F</Field>
  <Field name="xml" type="TIBRVMSG_XML">&lt;ok/&gt;</Field>
  <Field name="ipaddr32" type="TIBRVMSG_IPADDR32">192.0.2.7</Field>
  <Field name="ipport16" type="TIBRVMSG_IPPORT16">7500</Field>
  <Field name="msg" type="TIBRVMSG_MSG">
    <Message>
      <Field name="part" type="TIBRVMSG_STRING">P-1042</Field>
    </Message>
  </Field>
</Message>
