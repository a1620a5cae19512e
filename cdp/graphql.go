package cdp

import (
	"encoding/json"
	"regexp"
	"slices"
)

// What the text of a GraphQL query starts with, and what it must not hold. The agent's copy/confine.ts has the same rule.
var (
	queryStart = regexp.MustCompile(`^(\s|#.*\n)*(query\b|fragment\b|\{)`)
	notAQuery  = regexp.MustCompile(`\b(mutation|subscription)\b`)
)

// isGraphQLQuery reports whether a request's body is a GraphQL query, or a batch of
// them: a POST that only reads. A persisted query has no text, and so is not known for one.
func isGraphQLQuery(body string) bool {
	type operation struct{ Query string }
	batch := make([]operation, 1)
	if json.Unmarshal([]byte(body), &batch[0]) != nil && json.Unmarshal([]byte(body), &batch) != nil {
		return false
	}
	return len(batch) > 0 && !slices.ContainsFunc(batch, func(o operation) bool {
		return !queryStart.MatchString(o.Query) || notAQuery.MatchString(o.Query)
	})
}

// isOnlyGraphQLQuery also asks that the body has no other members. {"name":"Mine","query":"{ user { id } }"} saves a query.
func isOnlyGraphQLQuery(body string) bool {
	batch := make([]map[string]json.RawMessage, 1)
	if !isGraphQLQuery(body) || json.Unmarshal([]byte(body), &batch[0]) != nil && json.Unmarshal([]byte(body), &batch) != nil {
		return false
	}
	for _, operation := range batch {
		for name := range operation {
			if !slices.Contains([]string{"query", "operationName", "variables", "extensions"}, name) {
				return false
			}
		}
	}
	return true
}
