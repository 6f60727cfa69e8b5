package scene

// AddKind adds a row to the table of kinds.
func AddKind(d Definition) { definitions = append(definitions, &d) }
