//go:build !amd64

package projection

func (*grid) addQuickly(*planeRun) {}
