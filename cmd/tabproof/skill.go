package main

type skillCommands struct{}
