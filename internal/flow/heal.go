package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"tabproof/internal/jsonfile"
)

// Heal is a step whose target found nothing, and the anchor that found its element.
// To write it back is to swap the two, so that the old target stays as a spare.
type Heal struct {
	// Index is the step's in Steps or, with Finally, in that list.
	Finally bool
	Index   int
	// Target and Anchor are as the flow spells them, with each ${NAME} in its place.
	Target, Anchor string
}

// Step names the step, as in "step 3".
func (h Heal) Step() string {
	if h.Finally {
		return fmt.Sprintf("finally step %d", h.Index+1)
	}
	return fmt.Sprintf("step %d", h.Index+1)
}

// Check returns why the anchor is unfit to be the target, or nil. If text=Order ${ID} gave way to
// text=Order 1001, every later run would act on order 1001, and none would say that it was healed.
func (h Heal) Check() error {
	for _, name := range names(h.Target) {
		if !slices.Contains(names(h.Anchor), name) {
			return fmt.Errorf("its target depends on ${%s}, and the anchor does not, so it may have found another element; edit the step by hand", name)
		}
	}
	return nil
}

var errChanged = errors.New("the flow has changed since it was read; run it again")

// WriteHeals makes each heal's anchor the target in a flow file, and changes
// nothing else in it. With an error it changes nothing at all.
func WriteHeals(path string, heals []Heal) error {
	return jsonfile.Edit(path, maxBytes, func(root *hujson.Value) error { return swapAll(root, heals) })
}

// SaveHeals keeps, as a draft, the revision id with each heal's anchor as the target.
func (s *Store) SaveHeals(ctx context.Context, id string, heals []Heal) (Entry, error) {
	entry, err := s.Get(id)
	if err != nil {
		return Entry{}, err
	}
	root, err := hujson.Parse(entry.JSON())
	if err == nil {
		err = swapAll(&root, heals)
	}
	if err != nil {
		return Entry{}, err
	}
	healed, err := parse(root.Pack(), entry.Name)
	if err != nil {
		return Entry{}, err
	}
	return s.Save(ctx, healed, "", "run --update")
}

func swapAll(root *hujson.Value, heals []Heal) error {
	for _, h := range heals {
		list := "/steps"
		if h.Finally {
			list = "/finally"
		}
		steps := items(root.Find(list))
		if h.Index >= len(steps) {
			return errChanged
		}
		target, anchors := steps[h.Index].Find("/target"), items(steps[h.Index].Find("/anchors"))
		switch i := slices.IndexFunc(anchors, func(a *hujson.Value) bool { return spells(a, h.Anchor) }); {
		case spells(target, h.Anchor): // Another shard has written it.
		case !spells(target, h.Target) || i < 0:
			return errChanged
		default:
			target.Value, anchors[i].Value = anchors[i].Value, target.Value
		}
	}
	return nil
}

// items takes one item for a list of it, as args.Decode does: "anchors": "#pay".
func items(list *hujson.Value) (all []*hujson.Value) {
	if list == nil {
		return nil
	}
	array, isArray := list.Value.(*hujson.Array)
	if !isArray {
		return []*hujson.Value{list}
	}
	for i := range array.Elements {
		all = append(all, &array.Elements[i])
	}
	return all
}

func spells(value *hujson.Value, text string) bool {
	if value == nil {
		return false
	}
	literal, ok := value.Value.(hujson.Literal)
	return ok && literal.String() == text
}
