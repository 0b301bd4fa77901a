/** The settings of etcd and its backups. */
export interface EtcdSettings {}

/** What the controllers take as members of etcd. */
export interface EtcdMembersArgs {}
