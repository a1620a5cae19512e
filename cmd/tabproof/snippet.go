package main

type snippetCommands struct{}
