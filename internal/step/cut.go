package step

import (
	"fmt"
	"regexp"
)

// CutShort is the error of input that was sent in part, and whose rest never will be.
// It is a sentence that says how far the input came.
type CutShort string

func (c CutShort) Error() string { return string(c) }

// KeysCutShort is the CutShort of typing.
func KeysCutShort(sent, all int) CutShort {
	return CutShort(fmt.Sprintf("Only %d of the %d keys were sent.", sent, all))
}

// retryAdvice matches the end of an error such as "…; ask them to answer it, then try again".
var retryAdvice = regexp.MustCompile(`[;.] [^;.]*\bagain$`)

// afterInput words an error that came when input may have arrived. Its advice to
// try again was written for a call that sent nothing, and would here fire the action twice.
func afterInput(err error) string { return retryAdvice.ReplaceAllString(err.Error(), "") }
