package launcher

import "testing"

func TestEachMPIIsCalledByItsName(t *testing.T) {
	for text, want := range map[string]string{
		"Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4":                                     "Open MPI 4.1.4",
		"mpirun (IBM Spectrum MPI) 10.4.0.03rtm0":                                                    "Spectrum MPI 10.4.0.03",
		"MPICH Version:\t3.4.3\nMPICH configure:\t--prefix=/opt/not-MVAPICH":                         "MPICH 3.4.3",
		"HYDRA build details:\n    Version:    4.3.0\n    CC: gcc -I/opt/MVAPICH/4.1/include":        "MPICH 4.3.0",
		"MVAPICH Version:        4.1\nMVAPICH Release date:   18 Sep 2025":                           "MVAPICH 4.1",
		"MVAPICH2 Version      :\t2.3.7":                                                             "MVAPICH 2.3.7",
		"Intel(R) MPI Library 2021.17 for Linux* OS\n":                                               "Intel MPI 2021.17",
		"Intel(R) MPI Library for Linux* OS, Version 2021.17 Build 20251009 (id: 0345ffb)":           "Intel MPI 2021.17",
		"Intel(R) MPI Library 2019 Update 9 for Linux* OS":                                           "Intel MPI 2019",
		"MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)\nMPI BUILD INFO : Wed Nov 15": "Cray MPICH 8.1.28.2",
		"warning 1.0 from a site's wrapper\nmpirun (Open MPI) 5.0.3":                                 "Open MPI 5.0.3",
		"mpiexec version 1.2.12":                                                                     "",
	} {
		if got := Identify(text).String(); got != want {
			t.Errorf("%q is taken for %q", text, got)
		}
	}
}
