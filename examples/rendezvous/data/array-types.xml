<Message>
  <Field name="i8s" type="TIBRVMSG_I8ARRAY">
    <Array>
      <Element>-128</Element>
      <Element>127</Element>
    </Array>
  </Field>
  <Field name="u8s" type="TIBRVMSG_U8ARRAY">
    <Array>
      <Element>0</Element>
      <Element>255</Element>
    </Array>
  </Field>
  <Field name="i16s" type="TIBRVMSG_I16ARRAY">
    <Array>
      <Element>-32768</Element>
      <Element>32767</Element>
    </Array>
  </Field>
  <Field name="u16s" type="TIBRVMSG_U16ARRAY">
    <Array>
      <Element>0</Element>
      <Element>65535</Element>
    </Array>
  </Field>
  <Field name="i32s" type="TIBRVMSG_I32ARRAY">
    <Array>
      <Element>-2147483648</Element>
      <Element>2147483647</Element>
    </Array>
  </Field>
  <Field name="u32s" type="TIBRVMSG_U32ARRAY">
    <Array>
      <Element>0</Element>
      <Element>4294967295</Element>
    </Array>
  </Field>
  <Field name="i64s" type="TIBRVMSG_I64ARRAY">
    <Array>
      <Element>-9223372036854775808</Element>
      <Element>9223372036854775807</Element>
    </Array>
  </Field>
  <Field name="u64s" type="TIBRVMSG_U64ARRAY">
    <Array>
      <Element>0</Element>
      <Element>18446744073709551615</Element>
    </Array>
  </Field>
  <Field name="f32s" type="TIBRVMSG_F32ARRAY">
    <Array>
      <Element>-1.5</Element>
      <Element>0.25</Element>
    </Array>
  </Field>
  <Field name="f64s" type="TIBRVMSG_F64ARRAY">
    <Array>
      <Element>-2.125</Element>
      <Element>1234.5678</Element>
    </Array>
  </Field>
  <Field name="strings" type="TIBRVMSG_STRINGARRAY">
    <Array>
      <Element>Hex bolt</Element>
      <Element>Washer</Element>
    </Array>
  </Field>
  <Field name="msgs" type="TIBRVMSG_MSGARRAY">
    <Array>
      <Element>
        <Message>
          <Field name="part" type="TIBRVMSG_STRING">P-1042</Field>
        </Message>
      </Element>
      <Element>
        <Message>
          <Field name="part" type="TIBRVMSG_STRING">P-2210</Field>
        </Message>
      </Element>
    </Array>
  </Field>
</Message>
