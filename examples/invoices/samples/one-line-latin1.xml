<?xml version="1.0" encoding="ISO-8859-1"?>
<ns0:Invoice xmlns:ns0="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"
             xmlns:ns1="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"
             xmlns:ns2="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
  <ns2:ID>RE-2027-002</ns2:ID>
  <ns2:IssueDate>2027-01-04</ns2:IssueDate>
  <ns1:LegalMonetaryTotal>
    <ns2:LineExtensionAmount currencyID="EUR">24.50</ns2:LineExtensionAmount>
  </ns1:LegalMonetaryTotal>
  <ns1:InvoiceLine>
    <ns2:InvoicedQuantity unitCode="C62">2</ns2:InvoicedQuantity>
    <ns1:Item><ns2:Name>Früchtetee</ns2:Name></ns1:Item>
    <ns1:Price><ns2:PriceAmount currencyID="EUR">12.25</ns2:PriceAmount></ns1:Price>
  </ns1:InvoiceLine>
</ns0:Invoice>
