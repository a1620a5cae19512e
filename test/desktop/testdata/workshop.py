"""A GTK 3 program with planted faults: each button earns a different verdict."""

import os
import signal
import sys
import time

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

GLib.set_prgname("workshop")
window = Gtk.Window(title="Workshop")
window.connect("destroy", Gtk.main_quit)
box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
window.add(box)


def add(widget):
    box.add(widget)
    return widget


def button(label, clicked):
    add(Gtk.Button(label=label)).connect("clicked", clicked)


def field(label, **properties):
    entry = Gtk.Entry(**properties)
    add(Gtk.Label(label=label, mnemonic_widget=entry))
    return add(entry)


def say(text):
    status.set_text(text)


def save_then_undo(_):
    say("Saved")
    GLib.timeout_add(200, say, "Could not save")


def save_stall_undo(_):
    say("Saved")
    GLib.timeout_add(100, lambda: time.sleep(1.5) or say("Could not save"))


def ask(_):
    dialog = Gtk.MessageDialog(transient_for=window, modal=True, text="Really?", buttons=Gtk.ButtonsType.YES_NO)
    answer = dialog.run()
    dialog.destroy()
    say("Agreed" if answer == Gtk.ResponseType.YES else "Declined")


def count(_):
    count.clicks += 1
    say(f"Clicks: {count.clicks}")


def tick():
    tick.count += 1
    clock.set_text(f"Tick {tick.count}")
    progress.set_fraction(tick.count % 100 / 100)
    return True


count.clicks = tick.count = 0

file_menu = Gtk.MenuItem(label="File", submenu=Gtk.Menu())
export = Gtk.MenuItem(label="Export")
export.connect("activate", lambda _: say("Exported"))
file_menu.get_submenu().add(export)
add(Gtk.MenuBar()).add(file_menu)

status = add(Gtk.Label(label="Ready"))
name = field("Name")
name.connect("activate", lambda _: say("Hello " + name.get_text()))
field("Code", max_length=3)
field("Serial", text="A-1", editable=False)
field("Password", visibility=False)
digits = field("Digits")
digits.connect("insert-text", lambda e, text, *_: text.isdigit() or e.stop_emission_by_name("insert-text"))
add(Gtk.CheckButton(label="Subscribe"))
add(Gtk.Button(label="Locked", sensitive=False))
button("Save", lambda _: say("Saved"))
button("Slow", lambda _: GLib.timeout_add(700, say, "Saved"))
button("Dead", lambda _: None)
button("Flaky", save_then_undo)
button("Stall", save_stall_undo)
button("Count", count)
button("Rename", lambda b: b.set_label("Renamed"))
button("Ask", ask)
button("Hang", lambda _: time.sleep(600))
button("Crash", lambda _: os.kill(os.getpid(), signal.SIGKILL))
button("Quit", lambda _: window.destroy())
button("Twin", lambda _: say("First"))
button("Twin", lambda _: say("Second"))

canvas = add(Gtk.DrawingArea(height_request=40))
canvas.add_events(1 << 8)  # button presses
canvas.connect("button-press-event", lambda _, event: say(f"Canvas button {event.button}"))

if len(sys.argv) > 1:
    clock = add(Gtk.Label(label="Tick 0"))
    progress = add(Gtk.ProgressBar())
    GLib.timeout_add(int(sys.argv[1]), tick)

window.show_all()
Gtk.main()
