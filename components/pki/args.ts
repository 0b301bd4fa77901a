/** The settings of a cluster's certificates, which no pool is given. */
export interface PkiSettings {}
