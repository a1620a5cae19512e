//go:build linux

package desktop

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"

	"tabproof/test/harness"
)

const rootPath = "/org/a11y/atspi/accessible/root"

type objectRef struct {
	Bus  string
	Path dbus.ObjectPath
}

// spreadsheet is a program with no cache, whose window and each cell in it
// claim a billion children, without end.
type spreadsheet struct {
	name  string
	calls atomic.Int64
	// askedForAll is set by the call that would exhaust a real spreadsheet's memory.
	askedForAll atomic.Bool
}

func (s *spreadsheet) path(m dbus.Message) string {
	s.calls.Add(1)
	return string(m.Headers[dbus.FieldPath].Value().(dbus.ObjectPath))
}

func (s *spreadsheet) Get(m dbus.Message, _, property string) (dbus.Variant, *dbus.Error) {
	switch root := s.path(m) == rootPath; {
	case property == "ChildCount" && root:
		return dbus.MakeVariant(int32(1)), nil
	case property == "ChildCount":
		return dbus.MakeVariant(int32(1 << 30)), nil
	}
	return dbus.MakeVariant("sheet"), nil
}

func (s *spreadsheet) GetChildAtIndex(m dbus.Message, i int32) (objectRef, *dbus.Error) {
	return objectRef{s.name, dbus.ObjectPath(fmt.Sprintf("%s/%d", s.path(m), i))}, nil
}

func (s *spreadsheet) GetChildren(m dbus.Message) ([]objectRef, *dbus.Error) {
	if s.path(m) != rootPath {
		s.askedForAll.Store(true)
	}
	return []objectRef{{s.name, rootPath + "/0"}}, nil
}

func (s *spreadsheet) GetRole(m dbus.Message) (uint32, *dbus.Error) {
	const frame, cell = 23, 56
	if s.path(m) == rootPath+"/0" {
		return frame, nil
	}
	return cell, nil
}

func (s *spreadsheet) GetState() ([]uint32, *dbus.Error) {
	const enabled, showing, visible = 1 << 8, 1 << 25, 1 << 30
	return []uint32{enabled | showing | visible, 0}, nil
}

func (s *spreadsheet) GetInterfaces() ([]string, *dbus.Error) { return []string{}, nil }

func testBillionChildren(t *testing.T, s *session, product *harness.Product) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	session, err := dbus.Connect(s.Bus)
	must(err)
	defer func() { must(session.Close()) }()
	var address string
	must(session.Object("org.a11y.Bus", "/org/a11y/bus").Call("org.a11y.Bus.GetAddress", 0).Store(&address))
	conn, err := dbus.Connect(address)
	must(err)
	defer func() { must(conn.Close()) }()
	sheet := &spreadsheet{name: conn.Names()[0]}
	must(conn.ExportSubtree(sheet, rootPath, "org.a11y.atspi.Accessible"))
	must(conn.ExportSubtree(sheet, rootPath, "org.freedesktop.DBus.Properties"))
	must(conn.Object("org.a11y.atspi.Registry", rootPath).Call("org.a11y.atspi.Socket.Embed", 0, objectRef{sheet.name, rootPath}).Err)

	// A slow machine may not finish even the bounded read by the deadline.
	reply := product.Call(t, "desktop_snapshot", `{"app":"sheet"}`).Want(t, "reply", "error/app_unresponsive")
	t.Logf("%d calls in %v: %.200s", sheet.calls.Load(), reply.Took, reply.Text)
	if !reply.IsError {
		reply.Shows(t, "partly-read")
	}
	if calls := sheet.calls.Load(); calls < 100 || calls > 100_000 || sheet.askedForAll.Load() {
		t.Errorf("%d calls; asked for all children: %v", calls, sheet.askedForAll.Load())
	}
}
