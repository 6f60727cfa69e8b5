package trace

// A Catalog numbers functions, communicators and call sites. The zero value is empty.
type Catalog struct {
	Names
	functions, comms map[string]int32
	sites            map[Site]int32
}

// Function returns the index of a function, adding it if it is new.
func (c *Catalog) Function(name string) int32 {
	return intern(&c.functions, name, &c.Functions, name)
}

// Comm returns the index of a communicator, adding it if it is new.
func (c *Catalog) Comm(comm Comm) int32 {
	return intern(&c.comms, string(encodeComm(comm)), &c.Comms, comm)
}

// Site returns the index of a call site, adding it if it is new.
func (c *Catalog) Site(site Site) int32 {
	if c.sites == nil {
		intern(&c.sites, Site{}, &c.Sites, Site{})
	}
	return intern(&c.sites, site, &c.Sites, site)
}

func intern[K comparable, T any](index *map[K]int32, key K, list *[]T, value T) int32 {
	id, known := (*index)[key]
	if !known {
		if *index == nil {
			*index = map[K]int32{}
		}
		id = int32(len(*list))
		(*index)[key], *list = id, append(*list, value)
	}
	return id
}
