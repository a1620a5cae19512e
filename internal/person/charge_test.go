package person

import (
	"context"
	"slices"
	"testing"

	"tabproof/snippet"
)

func TestAStopEndsWorkEvenIfItIsLiftedAtOnce(t *testing.T) {
	var taken []string
	var shown snippet.Badge
	c := New(Options{Taken: func(tab string) { taken = append(taken, tab) }})
	c.Add("t1", func(badge snippet.Badge) { shown = badge })
	began, stop := c.Permit(t.Context(), func(ctx context.Context) {
		c.Pressed("t1", snippet.PressStop)
		c.Pressed("t1", snippet.PressResume)
		<-ctx.Done()
	})
	if !began || stop == nil || shown.Stop != "" || !slices.Equal(taken, []string{"t1"}) {
		t.Errorf("began %v, stop %v, badge %+v, taken %v", began, stop, shown, taken)
	}
	if began, stop := c.Permit(t.Context(), func(context.Context) {}); !began || stop != nil {
		t.Errorf("after the resume: began %v, stop %v", began, stop)
	}
}

func TestOnlyTheNameOfTheStopInForceResumes(t *testing.T) {
	var shown snippet.Badge
	c := New(Options{Taken: func(string) {}})
	c.Stop(InDashboard)
	c.Add("t1", func(badge snippet.Badge) { shown = badge })
	earlier := shown.Stop
	c.Resume()
	c.Stop(OnBadge)
	if c.ResumeFrom(earlier) || c.ResumeFrom("") || !c.Stopped() {
		t.Error("an earlier name, or none, resumed")
	}
	if !c.ResumeFrom(shown.Stop) || c.Stopped() {
		t.Error("the badge's name did not resume")
	}
}

func TestDoneAnswersOnlyTheRequestThatStands(t *testing.T) {
	c := New(Options{Taken: func(string) {}})
	c.Add("t1", func(snippet.Badge) {})
	c.Add("t2", func(snippet.Badge) {})
	c.Pressed("t1", snippet.PressDone)
	c.HandOver("t1", "Sign in")
	c.Pressed("t1", snippet.PressDone)
	done, fresh := c.HandOver("t1", "Pay")
	c.Pressed("t2", snippet.PressDone)
	select {
	case <-done:
		t.Error("a press for another request, or in another tab, counted")
	default:
	}
	c.Stop(OnBadge)
	if again, _ := c.HandOver("t1", ""); !fresh || again != nil {
		t.Errorf("fresh %v; a stop left the hand-over: %v", fresh, again != nil)
	}
}
