package routing

import (
	"fmt"
	"strings"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// mostPartsNamed is how many invalid parts an error tells of.
const mostPartsNamed = 10

// split makes a document of every part or, if any is invalid, of none.
func (r Router) split(whole *exchange.Arrival, inlet *catalog.Inlet) (scopes []*expr.Scope) {
	document := whole.Document
	document.InformationType, document.Status = inlet.Type.Name, exchange.Split
	files, err := inlet.Type.Decoder.Split(&document.Message, *inlet.SplitAt)
	var causes []string
	if err != nil {
		causes = []string{err.Error()}
	}
	for i := range files {
		part := &exchange.Arrival{Document: r.partOf(document, &files[i], i+1)}
		whole.Parts = append(whole.Parts, part)
		scopes = append(scopes, r.route(part, inlet))
		if part.Document.Status != exchange.Invalid {
			continue
		}
		if len(causes) == mostPartsNamed {
			causes = append(causes, "and more")
			break
		}
		causes = append(causes, fmt.Sprintf("part %d: %s", i+1, part.Document.Error))
	}
	if len(causes) > 0 {
		whole.Parts = nil
		invalidate(whole, strings.Join(causes, "; "))
		return []*expr.Scope{expr.NewScope(document, inlet.Type.Decoder)}
	}
	if len(files) == 0 {
		document.Notes, whole.NeedsAttention = []string{"it has no parts where split looks for them"}, inlet.FlagsUnrouted
	}
	return scopes
}

func (r Router) partOf(whole *exchange.Document, file *exchange.File, place int) *exchange.Document {
	part := whole.WithInput(file)
	part.ID, part.Part = r.NewID(), place
	part.Lineage = exchange.Lineage{Journey: whole.Root(), Parent: whole.ID, Depth: whole.Depth}
	if whole.MessageID != "" {
		part.MessageID = fmt.Sprintf("%s#%d", whole.MessageID, place)
	}
	return part
}
