// Package volume draws grid blocks by emission and absorption along rays.
package volume
