// Package otf2 reads and writes the Open Trace Format 2 of Score-P, EZTrace and Vampir.
//
// It uses the OTF2 library, which is loaded when first needed, so neither building oriel nor using
// its other formats requires it.
package otf2

// LibraryVariable names the environment variable that gives the path of the OTF2 library.
const LibraryVariable = "ORIEL_OTF2_LIBRARY"
