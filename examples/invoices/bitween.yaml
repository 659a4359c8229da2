# Suppliers post UBL invoices. Each becomes a JSON booking in the ledger's API,
# unless its lines do not add up; the supplier gets an XML receipt.
informationTypes:
  - name: invoice
    format: xml
    xml:
      lists: [.Invoice.InvoiceLine]
    promoted: {invoiceId: .Invoice.ID, orderId: .Invoice.OrderReference.ID}
    schema:
      required: [Invoice]
      properties:
        Invoice:
          required: [ID, IssueDate, LegalMonetaryTotal]
          properties:
            IssueDate: {type: string, format: date}
            InvoiceLine: {minItems: 1}

partners:
  - name: teegarten
    properties: {creditor: "0070012"}

apiGateways:
  - name: invoices
    informationType: invoice
    partners: [teegarten]
    respondWith: receipt
    routes: [{subscription: to-ledger}, {subscription: receipt}]

subscriptions:
  - name: to-ledger
    informationType: invoice
    map: |
      .Invoice
      | [.InvoiceLine[] | {
          article: .Item.Name,
          quantity: (.InvoicedQuantity."#text" | tonumber),
          amount: (.InvoicedQuantity."#text" * .Price.PriceAmount."#text" | round(2))
        }] as $lines
      | ([$lines[].amount] | add | round(2)) as $net
      | if $net != .LegalMonetaryTotal.LineExtensionAmount."#text"
        then error("the lines add up to \($net), which is not the invoice's total")
        else {
          creditor: $partner.properties.creditor,
          reference: .ID,
          currency: .LegalMonetaryTotal.LineExtensionAmount."@currencyID",
          issuedAt: (.IssueDate | parsedate("%Y-%m-%d"; "Europe/Berlin")),
          net: $net,
          lines: $lines
        } end
    delivery:
      adapter: bitween.http
      settings:
        url: ${LEDGER_URL}/bookings

  - name: receipt
    informationType: invoice
    format: xml
    xml: {order: [Invoice, Lines]}
    map: '{Receipt: {Invoice: .Invoice.ID, Lines: (.Invoice.InvoiceLine | length)}}'

tests:
  - name: an invoice is booked to the cent
    gateway: invoices
    partner: teegarten
    inputFile: samples/two-lines.xml
    expect:
      properties: {invoiceId: RE-2027-001, orderId: PO-88}
      outputs:
        to-ledger:
          creditor: "0070012"
          reference: RE-2027-001
          currency: EUR
          issuedAt: "2027-01-01T23:00:00Z"
          net: 60.00
          lines:
            - {article: Grüner Tee & Minze, quantity: 3, amount: 59.70}
            - {article: Teefilter, quantity: 3, amount: 0.30}

  - name: one line reads like many, whatever the prefixes and the encoding
    gateway: invoices
    partner: teegarten
    inputFile: samples/one-line-latin1.xml
    expect:
      outputs:
        receipt: |
          <?xml version="1.0" encoding="UTF-8"?>
          <Receipt>
            <Invoice>RE-2027-002</Invoice>
            <Lines>1</Lines>
          </Receipt>
        to-ledger:
          creditor: "0070012"
          reference: RE-2027-002
          currency: EUR
          issuedAt: "2027-01-03T23:00:00Z"
          net: 24.50
          lines: [{article: Früchtetee, quantity: 2, amount: 24.50}]

  - name: an invoice that does not add up waits for someone
    gateway: invoices
    partner: teegarten
    input: |
      <Invoice>
        <ID>RE-2027-003</ID><IssueDate>2027-01-05</IssueDate>
        <LegalMonetaryTotal><LineExtensionAmount currencyID="EUR">10.00</LineExtensionAmount></LegalMonetaryTotal>
        <InvoiceLine>
          <InvoicedQuantity unitCode="C62">1</InvoicedQuantity>
          <Price><PriceAmount currencyID="EUR">9.99</PriceAmount></Price>
        </InvoiceLine>
      </Invoice>
    expect:
      errors: {to-ledger: the lines add up to 9.99}

  - name: an invoice without a date is refused
    gateway: invoices
    partner: teegarten
    input: <Invoice><ID>RE-2027-004</ID></Invoice>
    expect: {error: ".Invoice.IssueDate: is missing"}
