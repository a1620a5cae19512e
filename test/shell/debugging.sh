#!/bin/sh
# What a coding agent does with an app under development, from a shell alone. $1 is the app's address.
set -eux
export TABPROOF_TIMEOUT=30s

sign_in() {
	tabproof open "$1" --session "$2" --text 'Light theme' --no-snapshot
	tabproof act fill label=Name "$2" --session "$2"
	tabproof act click text=Enter --text "Hello, $2" --session "$2"
}
sign_in "$1" Ada
export TABPROOF_SESSION=Ada

# Why does a save get a 422? The page will not say, but the request does.
tabproof act fill label=Note 'Order paper'
tabproof act fill label=Due 31/01/2031
status=0
tabproof act click text=Save --text 'Ada: Order paper' || status=$?
test "$status" = 1
id=$(tabproof read requests | grep 'POST .*/api/notes 422' | grep -o 'request:[0-9]*')
tabproof read "$id" | tee request.txt
grep -q '"due":"31/01/2031"' request.txt
grep -q 'must be YYYY-MM-DD' request.txt
tabproof act fill label=Due 2031-01-31
tabproof act click text=Save --text 'Ada: Order paper'

# Does the page show an error when the server is down?
tabproof setup mock 'POST /api/notes' 500
tabproof act fill label=Note 'Never sent'
tabproof act click text=Save --text 'Something went wrong' --request 'POST /api/notes 500' >mocked.txt
grep mocked mocked.txt
tabproof setup reset

# The phone layout, in dark mode.
tabproof expect --text Archive --no-text Menu
tabproof setup --device phone --color-scheme dark
tabproof expect --text Menu --no-text Archive --text 'Dark theme'
tabproof screenshot phone.png

# Two users see each other's change.
sign_in "$1" Bob
tabproof expect --session Bob --text 'Ada: Order paper'
tabproof act fill label=Note 'Book a room' --session Bob
tabproof act click text=Save --text 'Bob: Book a room' --session Bob
tabproof expect --text 'Bob: Book a room' --text 'Hello, Ada'

tabproof stop
