package sqs

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// entry is a message as it will be sent, and its result.
type entry struct {
	types.SendMessageBatchRequestEntry
	queueURL string
	// size counts the body and the attributes, as SQS does.
	size int
	// passedOn names the attributes that the message can do without.
	passedOn []string
	result   *adapter.Result
}

var groupID = regexp.MustCompile(`^[!-~]{1,128}$`)

func (s *SendSettings) newEntry(message *adapter.Outgoing, result *adapter.Result) (e *entry, err error) {
	e = &entry{result: result}
	e.MessageAttributes, e.DelaySeconds = map[string]types.MessageAttributeValue{}, seconds(s.Delay.Std())
	if e.queueURL, err = message.RenderURL("queueUrl", s.QueueURL); err != nil {
		return nil, err
	}
	if group, err := message.Render("groupId", s.GroupID); err != nil {
		return nil, err
	} else if groupID.MatchString(group) {
		e.MessageGroupId = &group
	} else if !s.GroupID.IsZero() || isFIFO(e.queueURL) {
		return nil, exchange.Fail(exchange.Unacceptable, "groupId: SQS takes 1 to 128 ASCII letters, digits and punctuation marks, and no space; try @uri or @base64")
	}
	if isFIFO(e.queueURL) {
		e.MessageDeduplicationId = &message.MessageID
	}
	e.add(adapter.MessageIDHeader, attributeOf(message.MessageID))
	if err := e.setBody(message.Body, s.Base64); err != nil {
		return nil, err
	}
	for name, template := range s.Attributes {
		value, err := message.Render("attributes."+name, template)
		if err != nil {
			return nil, err
		}
		if !validText(value) {
			return nil, exchange.Fail(exchange.Unacceptable, "attributes.%s: SQS takes no empty value, and no control characters", name)
		}
		e.add(name, attributeOf(value))
	}
	if e.size > maxBytes {
		return nil, exchange.Fail(exchange.Unacceptable, "the message is too large: %d bytes with its attributes, and SQS takes %d", e.size, maxBytes)
	}
	e.passOn(message)
	return e, nil
}

func (e *entry) setBody(body []byte, inBase64 bool) error {
	text := string(body)
	if inBase64 {
		text = base64.StdEncoding.EncodeToString(body)
		e.add(bodyEncodingAttribute, attributeOf("base64"))
	}
	if text == "" {
		return exchange.Fail(exchange.Unacceptable, "the body is empty, which SQS does not take")
	}
	if !validText(text) {
		return exchange.Fail(exchange.Unacceptable, "the body has characters that SQS forbids, or is not UTF-8; set base64: true to send it")
	}
	e.MessageBody, e.size = &text, e.size+len(text)
	return nil
}

// passOn adds what fits of what came with the document, and notes the rest.
func (e *entry) passOn(message *adapter.Outgoing) {
	var leftOut []string
	try := func(name string, value any) {
		attribute := attributeOf(value)
		_, taken := e.MessageAttributes[name]
		valid := validAttributeName(name) && (len(attribute.BinaryValue) > 0 || validText(aws.ToString(attribute.StringValue)))
		if valid && !taken && len(e.MessageAttributes) < maxAttributes && e.size+sizeOf(name, attribute) <= maxBytes {
			e.add(name, attribute)
			e.passedOn = append(e.passedOn, name)
		} else if !taken {
			leftOut = append(leftOut, name)
		}
	}
	for _, field := range [][2]string{{contentTypeAttribute, message.ContentType}, {contentEncodingAttribute, message.ContentEncoding}, {correlationIDAttribute, message.CorrelationID}} {
		if field[1] != "" {
			try(field[0], field[1])
		}
	}
	for _, name := range message.HeaderNames() {
		if name != bodyEncodingAttribute && name != adapter.MessageIDHeader {
			try(name, message.Headers[name])
		}
	}
	e.noteLeftOut(leftOut)
}

// dropPassedOn is for a limit that only the queue knows, such as its own MaximumMessageSize.
func (e *entry) dropPassedOn() {
	for _, name := range e.passedOn {
		delete(e.MessageAttributes, name)
	}
	e.noteLeftOut(e.passedOn)
	e.passedOn = nil
}

func (e *entry) noteLeftOut(names []string) {
	if len(names) > 0 {
		e.result.Notes = append(e.result.Notes, fmt.Sprintf("headers that do not fit SQS's attributes were left out: %.2000s", strings.Join(names, ", ")))
	}
}

func (e *entry) add(name string, attribute types.MessageAttributeValue) {
	e.MessageAttributes[name], e.size = attribute, e.size+sizeOf(name, attribute)
}

func sizeOf(name string, a types.MessageAttributeValue) int {
	return len(name) + len(*a.DataType) + len(aws.ToString(a.StringValue)) + len(a.BinaryValue)
}

// attributeOf gives nil no value, which makes it one that is left out. A number that SQS might refuse goes as text.
func attributeOf(value any) types.MessageAttributeValue {
	if binary, ok := value.([]byte); ok {
		return types.MessageAttributeValue{DataType: new("Binary"), BinaryValue: binary}
	}
	attribute := types.MessageAttributeValue{DataType: new("String")}
	plain := exchange.PlainValue(value)
	if number, ok := plain.(json.Number); ok && len(number) <= maxDigits && !strings.ContainsAny(string(number), "eE") {
		attribute.DataType = new("Number")
	}
	if text, err := expr.Text(plain); err == nil && plain != nil {
		attribute.StringValue = &text
	}
	return attribute
}

var (
	attributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	reservedName  = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
)

func validAttributeName(name string) bool {
	return len(name) <= 256 && attributeName.MatchString(name) && !reservedName.MatchString(name)
}

// validText is SQS's rule for bodies and values: not empty, and only characters that XML allows.
func validText(text string) bool {
	return text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// Group implements adapter.Grouper. A setting that fails here fails the send too, and is reported there.
func (s *SendSettings) Group(scope *expr.Scope) string {
	if queueURL, _ := s.QueueURL.Render(scope); isFIFO(queueURL) {
		group, _ := s.GroupID.Render(scope)
		return group
	}
	return ""
}
