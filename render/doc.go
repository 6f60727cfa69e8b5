// Package render turns a scene into a task graph and the graph into pictures.
package render
