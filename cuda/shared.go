package cuda

import "fmt"

// SharedHandle names an allocation that another process on the same GPU lets others use.
type SharedHandle [64]byte

// OpenShared returns the address of another process's allocation, which stays valid until [Context.CloseShared],
// even if that process ends. A handle may be open several times at once.
func (c *Context) OpenShared(h SharedHandle) (uint64, error) { return c.driver.openShared(h) }

// CloseShared undoes one call of [Context.OpenShared].
func (c *Context) CloseShared(address uint64) error { return c.driver.closeShared(address) }

// FormatUUID returns the driver's id of a device as [Device] has it.
func FormatUUID(id [16]byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
