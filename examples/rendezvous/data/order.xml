<order id="5817">
  <customer>Müller &amp; Söhne</customer>
  <line part="P-1042" quantity="250"/>
</order>
